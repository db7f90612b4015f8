import io

from Bio.bgzf import BgzfWriter


def bgzip(data, block_bytes):
    """BGZF in small blocks, without the empty one at the end."""
    writer = BgzfWriter(fileobj=(packed := io.BytesIO()))
    for start in range(0, len(data), block_bytes):
        writer.write(data[start : start + block_bytes])
        writer.flush()
    return packed.getvalue()
