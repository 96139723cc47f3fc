-- Somebody saw other raters' labels on a step. Whether a later label or ruling is blind follows from this.
create table exposures (
    key integer primary key,
    case_key integer not null references cases,
    answer integer references answers,
    viewer integer not null, -- a person; 0 is everyone, and -1 is every lead
    judge integer not null, -- a judge's label was among them
    claims text not null, -- JSON: the claims and key points that the step held then
    points text not null,
    slices text, -- JSON: its case's slices then; null where no judge was seen beside gold
    last_label integer not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
create index exposures_by_case on exposures (case_key);
insert into exposures (case_key, answer, viewer, judge, claims, points, last_label, at)
select case_key, answer, coalesce(rater, 0), judge,
    (select json_group_array(key) from (
        select key from claims where judge and answer = reveals.answer and rank is not null order by rank)),
    '[]', (select coalesce(max(key), 0) from labels), at
from reveals order by rowid;
drop table reveals;
update exposures set slices = (select slices from cases where key = case_key) where judge;

-- The cases on which no judge's label is shown. The setting `mistakes_opened` says that it has been drawn.
create table test_split (case_key integer primary key references cases);
insert into test_split select drawn.value from settings, json_each(settings.value) as drawn where name = 'test_split';
update settings set name = 'mistakes_opened', value = 'true' where name = 'test_split';

-- Cases that were picked by this judge's label. They are no fair sample for its verdict.
create table picked_by_judge (
    rater integer not null references raters,
    case_key integer not null references cases,
    primary key (rater, case_key)
) without rowid;

-- JSON: the cases whose gold its author could see beside a judge's labels.
alter table thresholds add column tuned_on text not null default '[]';
update thresholds set tuned_on = (
    select json_group_array(distinct seen.value)
    from settings, json_each(settings.value) as look, json_each(look.value, '$[3]') as seen
    where settings.name = 'scores_seen' and json_extract(look.value, '$[1]') = thresholds.task
    and thresholds.rater not in (select value from json_each(look.value, '$[2]'))
);
delete from settings where name = 'scores_seen' or name like 'guideline\_cases %' escape '\';
