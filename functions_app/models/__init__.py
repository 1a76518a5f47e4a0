"""The stored data, one module for each subject."""

from functions_app.models.agents import Agent, Attachment, DeletedAgent, PromptRevision, Step, YamlRevision
from functions_app.models.alerts import AlertRule, Delivery, Incident, NoticeType, Recipient
from functions_app.models.approvals import Approval
from functions_app.models.connections import Connection
from functions_app.models.conversations import Conversation
from functions_app.models.drafts import Draft
from functions_app.models.functions import Function, Revision
from functions_app.models.keys import ApiKey
from functions_app.models.knowledge import Document, Passage
from functions_app.models.leases import Lease
from functions_app.models.meaning import PassageVector, SearchByMeaning
from functions_app.models.playground import Chat, PlaygroundModel
from functions_app.models.runs import Retry, Run, RunTotal
from functions_app.models.services import AuditEntry, Invitation, Membership, Role, Service, User
from functions_app.models.sign_ins import SignIn
from functions_app.models.store import StoredValue
from functions_app.models.sync import SharedText, SyncedFile
from functions_app.models.variables import Variable

__all__ = [
    "Agent",
    "AlertRule",
    "ApiKey",
    "Approval",
    "Attachment",
    "AuditEntry",
    "Chat",
    "Connection",
    "Conversation",
    "DeletedAgent",
    "Delivery",
    "Document",
    "Draft",
    "Function",
    "Incident",
    "Invitation",
    "Lease",
    "Membership",
    "NoticeType",
    "Passage",
    "PassageVector",
    "PlaygroundModel",
    "PromptRevision",
    "Recipient",
    "Retry",
    "Revision",
    "Role",
    "Run",
    "RunTotal",
    "SearchByMeaning",
    "Service",
    "SharedText",
    "SignIn",
    "Step",
    "StoredValue",
    "SyncedFile",
    "User",
    "Variable",
    "YamlRevision",
]
