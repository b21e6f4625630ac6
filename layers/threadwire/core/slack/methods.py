"""The Web API methods that write to a thread."""

START, APPEND, STOP = "chat.startStream", "chat.appendStream", "chat.stopStream"
POST, UPDATE, DELETE = "chat.postMessage", "chat.update", "chat.delete"
REACT, UNREACT = "reactions.add", "reactions.remove"
STAGE, SHARE = "files.getUploadURLExternal", "files.completeUploadExternal"  # the first includes sending the bytes
SET_STATUS = "agents.sessions.setStatus"
SET_STATUS_LINE = "assistant.threads.setStatus"  # which needs no session, and allows 600 calls a minute
