"""Parquet tables as bytes, so that a task can make or read one without reaching the storage."""

import pyarrow as pa
import pyarrow.parquet as pq

from flywill.errors import FlywillError


def parquet_writer(stream: pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        stream, schema, use_dictionary=False, compression="zstd", write_page_checksum=True
    )


def to_parquet(table: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    with parquet_writer(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue().to_pybytes()


def from_parquet(
    content: bytes | pa.NativeFile, where: object, columns: list[str] | None = None
) -> pa.Table:
    source = pa.BufferReader(content) if isinstance(content, bytes) else content
    try:
        return pq.ParquetFile(source, page_checksum_verification=True).read(columns)
    except (pa.ArrowException, OSError):
        raise FlywillError(f"{where} is damaged: restore it, or delete it") from None
