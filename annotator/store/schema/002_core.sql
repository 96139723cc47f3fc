alter table decisions rename to rulings;
drop index decisions_by_case;
create index rulings_by_case on rulings (case_key);
drop trigger decisions_are_not_changed;
drop trigger decisions_are_not_deleted;
create trigger rulings_are_not_deleted before delete on rulings
begin select raise(abort, 'rulings are append-only'); end;

alter table seats rename to assignments;
drop index seats_by_rater;
create index assignments_by_rater on assignments (rater, done, taken_at);

alter table runs add column is_log integer not null default 0;
alter table runs add column retired integer not null default 0;
alter table runs add column at text not null default '';
create index answers_by_run on answers (run);

alter table cases add column history text not null default '[]';
alter table cases add column retired integer not null default 0;
alter table cases add column log integer references runs; -- set on a log's trace, which is not in the gold set
drop index cases_in_turn;
create index cases_by_priority on cases (log, retired, priority desc, key);

alter table claims add column invented text not null default '[]';

-- These let a case be read without the passages and judges' labels of all its old runs.
create index pool_asked on pool (case_key) where asked;
drop index labels_by_case;
create index labels_by_case on labels (case_key, origin, answer);

-- What people are asked about, beside the evidence of each case.
create table asks (
    key integer primary key,
    case_key integer not null references cases,
    answer integer references answers,
    task text, -- null is every task
    item text, -- JSON; null is every item of the task
    first integer not null default 0, -- one person gets it, before their other work
    rater integer references raters, -- the person who got it
    taken_at integer,
    done integer not null default 0,
    chosen_by integer references raters -- the judge whose label selected it
);
create unique index asks_by_case on asks (case_key, coalesce(answer, 0), coalesce(task, ''), coalesce(item, ''), first);
create index asks_waiting on asks (key) where first and not done;
insert into asks (case_key, answer) select case_key, key from answers where text is not null;

-- A random sample of a run's answers. Its cases are shuffled once, and the first `size` are the sample.
create table checks (
    key integer primary key,
    run integer not null references runs,
    against integer references runs, -- the same cases are sampled in this run too
    size integer not null,
    tasks text not null, -- JSON; an empty list is every task
    tuned_before text not null -- JSON: by task, the judges whose tuning was over before the draw
);
create table check_cases (
    check_key integer not null references checks,
    position integer not null,
    case_key integer not null references cases,
    primary key (check_key, position)
) without rowid;
insert into checks (key, run, size, tasks, tuned_before)
select substr(name, 8), substr(name, 8), json_extract(value, '$[1]'), '[]', json_extract(value, '$[2]')
from settings where name like 'sample %';
insert into check_cases
select substr(name, 8), drawn.key, drawn.value
from settings, json_each(settings.value, '$[0]') as drawn where name like 'sample %';
delete from settings where name like 'sample %';

-- An expert said that this is no usable question. It is handed to nobody until the lead has decided.
create table unusable (
    case_key integer not null references cases,
    rater integer not null references raters,
    reason text not null,
    primary key (case_key, rater)
) without rowid;

-- Browser sessions that were ended by signing out, so that a copy of their cookie is worthless.
create table signed_out (session text primary key) without rowid;

-- The version of the task's guideline that the ruling was made under.
alter table rulings add column guideline integer not null default 1;
update rulings set guideline = coalesce(
    (select max(version) from guidelines where task = rulings.task and at <= rulings.at), 1);
create trigger rulings_are_not_changed before update on rulings
begin select raise(abort, 'rulings are append-only'); end;
