"""The former home of `study.cuts`."""

from reportgen.study.cuts import cut_in_use, shown_sweep

__all__ = ["cut_in_use", "shown_sweep"]
