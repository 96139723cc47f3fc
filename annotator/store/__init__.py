"""The project file, and all SQL. Each module takes a `Project` and works with the records of `model`."""

from annotator.store.project import Project, StorageFault

__all__ = ["Project", "StorageFault"]
