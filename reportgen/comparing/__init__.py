"""Evaluated runs against one another.

`candidate` holds a run as a comparison needs it, `pairing` lines up two candidates' rows, `contrast` measures every
metric between them and `differences` says what changed. They work on any two of several runs.
`baseline` and `section` put them to work for --baseline, where there are two runs and one may be a `stored` report.
`choosing` puts them to work for `compare`.
"""
