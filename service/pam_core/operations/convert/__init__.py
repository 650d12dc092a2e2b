"""Convert: providers' exports into one bundle, or a team's export into one for each person."""

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.saving import save
from pam_core.importer_kit.log import ConversionLog
from pam_core.operations import Task
from pam_core.operations.convert.detection import Detector
from pam_core.operations.convert.diagnosis import explain_unrecognised
from pam_core.operations.convert.pipeline import Converter
from pam_core.operations.convert.report import Upload, report_on
from pam_core.operations.convert.selection import select
from pam_core.operations.convert.teams import TeamConverter
from pam_core.redaction import Redactor
from pam_core.reporting.findings import add_conversion, with_findings
from pam_core.reporting.warnings import NO_MEMORIES
from pam_schemas.options import ConvertOptions
from pam_schemas.report import Report


def run(task: Task[ConvertOptions]) -> Report:
    log, bundle = ConversionLog(), Bundle("", task.source)
    team = TeamConverter(task, log) if getattr(task.options, "each_account", False) else None
    detection = Detector(task.source, log).detect()
    if not (assignments := select(detection, task.options, log)):
        raise log.advice or explain_unrecognised(task.source)
    converter = team or Converter(task.source, task.options, log, lambda _: bundle)
    converter.run(assignments)
    upload = Upload(task.source, detection, task.options, log)
    converted = report_on([(converter, assignments)], upload, Redactor())
    if team:
        converted.summary = team.save()
        return converted
    report = save(bundle, task.output, task.signer)
    add_conversion(report, converted)
    return with_findings(report, [] if report.summary.memories else [NO_MEMORIES.at()])
