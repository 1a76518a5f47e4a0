"""The Agents pages: the list, and one module for each tab of an agent."""
