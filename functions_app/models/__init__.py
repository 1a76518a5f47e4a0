from functions_app.models.agents import Agent, Attachment, Variable
from functions_app.models.functions import Draft, Function, Revision
from functions_app.models.knowledge import Document, Passage
from functions_app.models.services import AuditEntry, Membership, Role, Service, User

__all__ = [
    "Agent",
    "Attachment",
    "AuditEntry",
    "Document",
    "Draft",
    "Function",
    "Membership",
    "Passage",
    "Revision",
    "Role",
    "Service",
    "User",
    "Variable",
]
