"""A judge outside its project.

`judge_file` is the file's format. `packing` writes one from a project and brings one into another, and
`applying` runs one on traces with no project at all.
"""
