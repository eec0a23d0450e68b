"""The default score of new links: a few hundred candidates for each node, in the order of a small learned network.

lists         the graph and its vectors, in the form that the kernels read
traits        what describes a node by itself
candidates    each asking node's shortlist, with the features of each pair
examples      hidden edges among the shortlists, each with some rivals
network       learns from those
scoring       the fitted ranker at work
"""
