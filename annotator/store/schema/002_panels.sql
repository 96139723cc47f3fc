-- A panel is a judge whose labels follow from its members'.
create table panel_members (
    panel integer not null references raters,
    member integer not null references raters,
    primary key (panel, member)
);
