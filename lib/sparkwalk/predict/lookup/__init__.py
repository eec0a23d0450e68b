"""Answers for a few nodes at a time, by the code of the predictions, but from arrays that stay memory-mapped.

run        a run that keeps its arrays as stages, and maps them
held       the vectors, and the node table
nearest    searches among those
links      new links
"""
