"""
Segmenting with no training
===========================

`~skcldp.Windows` gives a histogram for each position of a sliding window. Clustering them divides
a mosaic into its three textures with no training, though it mistakes coarse grass for gravel.
Square roots make the histograms suit k-means, which measures Euclidean distance. If you can mark a
little of each texture, :doc:`a pixel classifier <10_pixel_classifier>` is the recommended way.
"""

import matplotlib.pyplot as plt
import numpy as np
from skimage import data
from sklearn.cluster import KMeans

import skcldp

rows, cols = np.indices((512, 512))
truth = np.where(np.hypot(rows - 256, cols - 256) < 130, 2, cols > 256 + 40 * np.sin(rows / 60))
mosaic = np.choose(truth, [data.grass(), data.gravel(), data.brick()])

size, step = 48, 8
histograms = skcldp.pattern_histogram(
    mosaic, R=(1, 2, 3), scheme="S/M", regions=skcldp.Windows(size, step), normalize=True
)
features = np.sqrt(histograms).reshape(-1, histograms.shape[-1])
clusters = KMeans(3, n_init=3, random_state=0).fit_predict(features).reshape(histograms.shape[:2])

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4.8), layout="constrained")
for ax, title in ((left, "Mosaic"), (right, "Clusters of windows")):
    ax.imshow(mosaic, cmap="gray")
    ax.set(title=title, xticks=[], yticks=[])
centres = np.arange(len(clusters)) * step + size // 2
right.pcolormesh(centres, centres, clusters, cmap="tab10", vmin=-0.5, vmax=9.5, alpha=0.5)
plt.show()
