-- Key points' quotes as they stood in a corpus version that was replaced. Its runs still score against them.
create table former_quotes (
    chunk integer not null references chunks,
    case_key integer not null references cases,
    point text not null,
    text text not null,
    primary key (chunk, case_key, point, text)
) without rowid;

-- Key points that were corrected for a corpus version. Runs on earlier versions keep the lists before it.
create table rewordings (point_list integer primary key references point_lists, corpus integer not null references corpora);
