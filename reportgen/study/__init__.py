"""A run with the choices and the measurements that several analyzers share."""

from reportgen.study.study import Study

__all__ = ["Study"]
