"""A run with the choices and the measurements that several analyzers share."""

from reportgen.study.core import Study

__all__ = ["Study"]
