"""The Platform pages, for those who administer the whole console."""
