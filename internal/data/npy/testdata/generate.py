"""Write the arrays in this folder with NumPy, the format's reference."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SIGNED = np.array([[1, -2, 3], [-4, 0, 100]])

for kind in ["f2", "f4", "f8", "i1", "i2", "i4", "i8"]:
    np.save(HERE / f"signed-{kind}.npy", SIGNED.astype("<" + kind))
for kind in ["f2", "f4", "f8", "i2", "i8"]:
    np.save(HERE / f"signed-big-{kind}.npy", SIGNED.astype(">" + kind))
for major in [2, 3]:
    with (HERE / f"signed-version{major}.npy").open("wb") as file:
        np.lib.format.write_array(file, SIGNED.astype("f8"), version=(major, 0))
np.save(HERE / "fortran.npy", np.asfortranarray(SIGNED.astype("f8")))
np.save(HERE / "u1.npy", np.array([0, 255], "u1"))
np.save(HERE / "u8.npy", np.array([2**63], "u8"))
np.save(HERE / "bool.npy", np.array([True, False]))
np.save(HERE / "half.npy", np.array([2.0**-24, 65504, -np.inf, 0.333251953125], "f2"))
np.save(HERE / "unicode.npy", np.array(["AML", "é", ""]))
np.save(HERE / "bytes.npy", np.array([b"AML", b"x", b""]))
np.save(HERE / "object.npy", np.array([1, "a"], object))
np.save(HERE / "complex.npy", np.array([1j]))
np.save(HERE / "record.npy", np.zeros(2, [("a", "f8"), ("shape", "i4")]))
np.save(HERE / "date.npy", np.array(["2020-01-01"], "M8[D]"))
