"""
Retrieval
=========

An `~skcldp.retrieval.ImageIndex` holds the quarters of twelve pictures. The query is a mirrored
crop from the middle of one of them. Above each match are its rank and its distance.
"""

# sphinx_gallery_multi_image = "single"

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

from skcldp.plot import plot_matches
from skcldp.retrieval import ImageIndex

NAMES = (
    *("astronaut", "brick", "camera", "cat", "coffee", "coins"),
    *("grass", "gravel", "hubble_deep_field", "immunohistochemistry", "moon", "rocket"),
)

quarters = {}
for name in NAMES:
    halves = np.array_split(getattr(data, name)(), 2)
    parts = [part for half in halves for part in np.array_split(half, 2, axis=1)]
    quarters |= {f"{name} {number}": part for number, part in enumerate(parts, 1)}

index = ImageIndex()
index.add(quarters)

for query in (data.cat()[75:225, 340:110:-1], data.gravel()[128:384, 384:128:-1]):
    plot_matches(query, index.search(query, k=5), images=quarters)
plt.show()
