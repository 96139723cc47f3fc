-- Who added a passage to the case from a search, and may therefore remove it again.
alter table pool add column added_by integer references raters;
