"""Several runs in, a decision out.

`sources` finds the runs and `entrants` reads them. `lineup` puts them on the same rows, `seeds` merges those that
differ only by seed, `contest` ranks them, `screening` checks them and `decision` picks one. The rest words the report.
"""
