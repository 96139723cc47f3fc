-- A run is a RAG system's. A judge works in jobs.
alter table judge_runs rename to judge_jobs;
alter table judge_exchanges rename column run to job;
alter table judge_outcomes rename column run to job;
drop index judge_exchanges_by_run;
create index judge_exchanges_by_job on judge_exchanges (job, model, tokens_in, tokens_out);

-- The texts that requests are made of. A rubric or a passage is stored once, however often it is sent.
create table judge_texts (
    key integer primary key,
    hash blob not null unique,
    field text not null,
    text text not null
);

-- JSON: the keys of a request's texts. Where it is set, `request` is empty and `reply` is compressed by zlib.
alter table judge_exchanges add column texts text;

-- Each time that a judge, or a member of a panel, was asked again.
create table rechecks (
    key integer primary key,
    rater integer not null references raters,
    task text not null,
    job integer not null references judge_jobs,
    last_label integer not null, -- the key of the newest label before it
    result text -- JSON; null until the job is done and scored
);
create unique index one_open_recheck on rechecks (rater, task) where result is null;

-- What an imported judge's file says of it on one task.
create table judge_files (
    rater integer not null references raters,
    task text not null,
    calibration text not null, -- JSON
    primary key (rater, task)
);
