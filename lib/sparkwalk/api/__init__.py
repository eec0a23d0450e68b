"""What a program calls. `sparkwalk` loads each of these modules when one of its names is first used.

Every function takes `edges` and `out` as the command line does. `edges` is a DataFrame, a GraphFrame, a path
or a table name; for a typed graph also a graph file, or a dict such as `{("paper", "wrote", "author"): frame}`.
Leave it out to go on from what `out` last recorded. Options are named as the flags are, with underscores, and these
are taken too:

    config    a TOML file of settings
    set       a dict of `"section.key": value`
    spark     the session; by default that of a given DataFrame, else the active one, else none for a small job
    listener  a `Listener`, which hears of progress
"""
