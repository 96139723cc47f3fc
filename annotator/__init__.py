"""Build the human gold set of a RAG system, and find out where an LLM judge can be trusted."""
