"""The slerp preview, and the previews of fixes."""
