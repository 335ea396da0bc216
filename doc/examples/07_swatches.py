"""
Finding a swatch
================

`~skcldp.retrieval.ImageIndex.find` tells which picture holds a swatch, and where. Each of these
two is turned, enlarged, and under darker and warmer light.
"""

# sphinx_gallery_multi_image = "single"

import matplotlib.pyplot as plt
import numpy as np
from skimage import color, data, transform

from skcldp.plot import plot_matches
from skcldp.retrieval import ImageIndex

NAMES = "astronaut", "brick", "camera", "cat", "coffee", "grass", "gravel", "immunohistochemistry"
pictures = {name: getattr(data, name)() for name in NAMES}
index = ImageIndex()
index.add(pictures)

for picture, angle in ((data.cat(), 40), (color.gray2rgb(data.gravel()), 200)):
    piece = transform.rotate(picture, angle)[100:210, 150:290]
    swatch = transform.rescale(piece, 2, channel_axis=-1) * np.array([0.85, 0.75, 0.6])
    plot_matches(swatch, index.find(swatch, k=3), images=pictures)
plt.show()
