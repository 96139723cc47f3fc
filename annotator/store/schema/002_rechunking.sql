-- Search now folds its text as `text.words.folded` does, so every chunk is indexed again.
insert into search (search) values ('delete-all');
insert or ignore into unindexed select key from chunks where text is not null;
