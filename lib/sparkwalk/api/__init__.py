"""What a program calls. `sparkwalk` loads each of these modules when one of its names is first used.

The command line calls the functions as they stand here. A program gets them through `public`, which spells out their
`**options`, and puts their errors into Python's terms.
"""
