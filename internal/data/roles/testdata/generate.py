"""Write the arrays in this folder with NumPy, the format's reference."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
X = np.array([[1.5, 2, 3], [4, 5.5, -6]])

# NumPy writes every member of an archive in the ZIP64 form.
np.savez(HERE / "stored.npz", X=X, y=np.array([7, 8]))
np.savez_compressed(HERE / "compressed.npz", X=np.asfortranarray(X.astype(">f2")))
np.savez(HERE / "labels.npz", X=X, y=np.array(["ALL", "AML"]))
np.savez(HERE / "cube.npz", X=np.zeros((2, 2, 2)))
