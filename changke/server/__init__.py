"""Changke inside a LangGraph server: `langgraph dev`, or Aegra. langgraph.json names the parts."""
