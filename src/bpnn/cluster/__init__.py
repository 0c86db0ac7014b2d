"""The same training on Dask."""

from importlib.util import find_spec

from bpnn.errors import BpnnError

if not (find_spec("dask") and find_spec("distributed")):
    raise BpnnError(
        'Clusters and folders of Parquet files need an extra. Install bpnn with it, as in pip install ".[dask]".'
    )
