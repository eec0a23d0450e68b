"""Read edges and labels as people really save them, or stop and name the flag that settles the doubt."""
