"""Vega's SVG made several times smaller. Looks stay in attributes, since Jenkins blocks all CSS."""

from __future__ import annotations

import re
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from reportgen.charts import theme

_UNUSED = re.compile(r"class|role|aria-.*|pointer-events|version|stroke-miterlimit|font-family")
_DEFAULTS = {("opacity", "1"), ("transform", "translate(0,0)"), ("stroke-dasharray", ""), ("text-anchor", "start")}
_DEFAULTS.add(("font-size", "0px"))  # unmeasured text, which takes the size set on the root
_INHERITED = re.compile(r"(fill|stroke|font)(-.*)?|text-anchor")
_LONG_NUMBER = re.compile(r"-?\d+\.\d{2,}(?:e-\d+)?")
_CIRCLE = re.compile(r"M([\d.]+),0A\1,\1,0,1,1,-\1,0A\1,\1,0,1,1,\1,0")
_MOVE = re.compile(r"translate\(([-\d.]+),([-\d.]+)\)")


def compact(svg: str) -> str:
    root = ElementTree.fromstring(svg.replace(' xmlns="http://www.w3.org/2000/svg"', "", 1))
    _simplify(root)
    _name_clips(root)
    root.attrib.update({"font-family": theme.FONT, "font-size": str(theme.FONT_SIZE)})
    return ElementTree.tostring(root, encoding="unicode").replace(" />", "/>")


def _simplify(element: Element) -> None:
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {
        name: _LONG_NUMBER.sub(_rounded, value) if "opacity" not in name else value[:4]
        for name, value in element.items()
        if not _UNUSED.fullmatch(name) and (name, value) not in _DEFAULTS
    }
    _as_circle(element)
    children: list[Element] = []
    for child in element:
        if child.get("class") not in ("background", "foreground") and child.get("opacity") != "0":
            _simplify(child)
            children.extend(child if child.tag == "g" and not (child.attrib and len(child)) else [child])
    element[:] = children
    if element.tag == "g" and len(children) > 1:
        _share_attributes(element)


def _rounded(number: re.Match[str]) -> str:
    return f"{round(float(number[0]), 1) + 0.0:g}"


def _as_circle(element: Element) -> None:
    if (circle := _CIRCLE.fullmatch(element.get("d", ""))) and (move := _MOVE.fullmatch(element.get("transform", ""))):
        element.tag = "circle"
        del element.attrib["d"], element.attrib["transform"]
        element.attrib.update(cx=move[1], cy=move[2], r=circle[1])


def _share_attributes(group: Element) -> None:
    for name, value in group[0].items():
        if _INHERITED.fullmatch(name) and all(child.get(name) == value for child in group):
            group.set(name, value)
            for child in group:
                del child.attrib[name]


def _name_clips(root: Element) -> None:
    """Vega numbers clip paths by how many it has ever drawn. Named by their shape, they repeat and never clash."""
    names = {}
    for clip in root.iter("clipPath"):
        name = f"clip-{zlib.crc32(ElementTree.tostring(clip[0])):x}"
        names[f"url(#{clip.get('id')})"] = f"url(#{name})"
        clip.set("id", name)
    for element in root.iterfind(".//*[@clip-path]"):
        element.set("clip-path", names[element.attrib["clip-path"]])
