import cleave
from packaging.version import Version

oldest = cleave.secret(".".join("125"))


def is_supported(version):
    return cleave.declassify(Version(version) >= Version(oldest))


print(is_supported("1.10"), is_supported("1.2.5rc1"))
