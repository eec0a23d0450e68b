"""Replace a catalog table with the published vectors."""

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from sparkwalk.engine.run import Run
from sparkwalk.engine.spark.session import spark_property
from sparkwalk.errors import InputError
from sparkwalk.inputs.kinds import TABLE_NAME

BACKUP_SUFFIX = "_sparkwalk_backup"


def check_table(spark: SparkSession, name: str) -> bool:
    """Whether it exists. A table that holds anything but vectors is never replaced."""
    if not (parts := TABLE_NAME.fullmatch(name)):
        raise InputError(f"--output-table takes a name such as catalog.schema.table, not {name!r}.")
    try:
        if not spark.catalog.tableExists(name):
            if parts[2]:
                spark.sql(f"DESCRIBE NAMESPACE {name[: parts.start(2)]}").collect()
            return False
        columns = set(spark.table(name).columns)
    except AnalysisException as error:
        raise InputError(f"--output-table {name}: {str(error).splitlines()[0]}") from None
    if (
        not {"id", "vector", "trained"}
        <= columns
        <= {"id", "side", "type", "vector", "trained", "levels", "labels_seen"}
    ):
        raise InputError(
            f"The table {name} has the columns {', '.join(sorted(columns)[:8])}, and would lose them. "
            "Drop it yourself, or choose another --output-table."
        )
    return True


def write_table(run: Run, rows: DataFrame, name: str, space: str) -> None:
    """In its own format; a new one is Delta where Spark has it. Delta and Iceberg replace it in one transaction."""
    spark = run.on_spark().session
    with run.step("table") as facts:
        delta = "DeltaSparkSessionExtension" in spark_property(spark, "spark.sql.extensions")
        about = {"Provider": "delta"} if delta else {}
        if check_table(spark, name):
            about = {row[0]: row[1] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {name}").collect()}
        provider = about.get("Provider")
        writer = rows.writeTo(name).tableProperty("sparkwalk.space", space)
        try:
            (writer.using(provider) if provider else writer).createOrReplace()
        except AnalysisException as error:
            # Spark Connect 3.5 gives no error class.
            if "UNSUPPORTED_FEATURE.TABLE_OPERATION" not in str(error):
                raise
            place = about["Location"] if about.get("Type") == "EXTERNAL" else None
            _overwrite(rows, name, provider, place, {"sparkwalk.space": space})
        facts["table"] = name


def _overwrite(
    rows: DataFrame, name: str, provider: str | None, place: str | None, properties: dict[str, str]
) -> None:
    """Spark's own catalog has no transactions: it drops a table before it writes. So a copy stands by meanwhile."""
    spark, copy = rows.sparkSession, name.removesuffix("`") + BACKUP_SUFFIX + "`" * name.endswith("`")

    def write(content: DataFrame, properties: dict[str, str]) -> None:
        content.write.saveAsTable(name, provider, "overwrite", **{"path": place} if place else {})
        if space := properties.get("sparkwalk.space"):
            spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('sparkwalk.space' = '{space}')")

    if not spark.catalog.tableExists(name):
        write(rows, properties)
    else:
        before = {row[0]: row[1] for row in spark.sql(f"SHOW TBLPROPERTIES {name}").collect()}
        if not spark.catalog.tableExists(copy):  # else a run was killed here, and the copy is the good one
            spark.table(name).write.saveAsTable(copy, provider)
        try:
            write(rows, properties)
        except BaseException:
            write(spark.table(copy), before)
            spark.sql(f"DROP TABLE {copy}")
            raise
    spark.sql(f"DROP TABLE IF EXISTS {copy}")
