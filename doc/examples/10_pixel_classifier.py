"""
Classifying pixels from scribbles
=================================

`~skcldp.texture_map` describes the texture around every pixel. A random forest learns three
textures from one stroke on each, and then labels the whole mosaic. The same forest is also given
scikit-image's ``multiscale_basic_features``. Both have their default settings.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data, feature
from sklearn.ensemble import RandomForestClassifier

import skcldp

rows, cols = np.indices((512, 512))
truth = np.where(
    np.hypot(rows - 256, cols - 256) < 130, 3, 1 + (cols > 256 + 40 * np.sin(rows / 60))
)
mosaic = np.choose(truth - 1, [data.grass(), data.gravel(), data.brick()])

scribbles = np.zeros_like(truth)
scribbles[100:400, 50:54], scribbles[100:400, 450:454], scribbles[254:258, 170:340] = 1, 2, 3

figure, axes = plt.subplots(1, 3, figsize=(12, 4.6), layout="constrained")
colors = {"cmap": "tab10", "vmin": 0.5, "vmax": 10.5, "interpolation": "nearest"}
for ax in axes:
    ax.imshow(mosaic, cmap="gray")
    ax.set(xticks=[], yticks=[])
axes[0].imshow(np.ma.masked_equal(scribbles, 0), **colors)
axes[0].set_title("Mosaic and scribbles")

for ax, describe in zip(
    axes[1:], (skcldp.texture_map, feature.multiscale_basic_features), strict=True
):
    features = describe(mosaic)
    forest = RandomForestClassifier(30, random_state=0)
    forest.fit(features[scribbles > 0], scribbles[scribbles > 0])
    found = forest.predict(features.reshape(mosaic.size, -1)).reshape(mosaic.shape)
    ax.imshow(found, alpha=0.5, **colors)
    correct = np.mean(found == truth)
    ax.set_title(f"{describe.__name__}\n{correct:.0%} correct")
plt.show()
