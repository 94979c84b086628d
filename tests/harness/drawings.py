"""Reads a chart as a person does: by its marks, and the labels on its axes."""

import csv
import io
import re
from xml.etree import ElementTree

import numpy as np


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


class Drawing:
    def __init__(self, svg):
        self.root = ElementTree.fromstring(svg)
        self.texts = [each.text for each in self.find("text")]
        self.words = " ".join(self.texts)

    def find(self, tag, tone=None):
        return [each for each in self.root.iterfind(f".//{{*}}{tag}") if tone in (None, each.get("class"))]

    def place_of(self, text):
        found = self.find("text")[self.texts.index(text)]
        return float(found.get("x")), float(found.get("y"))

    def markers(self, tone):
        return [(float(each.get("cx")), float(each.get("cy"))) for each in self.find("circle", tone)]

    def lines(self, tone):
        steps = (re.findall(r"[ML](\S+) ([-0-9.]+)", each.get("d")) for each in self.find("path", tone))
        return [[(float(x), float(y)) for x, y in points] for points in steps]

    def read(self, point):
        return self.across(point[0]), self.up(point[1])

    def across(self, x):
        return self._interpolate(x, self._ticks(is_level=False))

    def up(self, y):
        return self._interpolate(y, self._ticks(is_level=True))

    def _ticks(self, is_level):
        """Each grid line is followed by its label."""
        elements = list(self.root.iter())
        for line in self.find("path", "faint"):
            left, top, _, bottom = map(float, re.findall("[-0-9.]+", line.get("d")))
            if (top == bottom) == is_level:
                label = elements[elements.index(line) + 1].text
                yield top if is_level else left, float(re.sub("[,%]", "", label).replace("−", "-"))

    def _interpolate(self, place, ticks):
        return float(np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), place))
