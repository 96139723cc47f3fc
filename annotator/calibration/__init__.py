"""Where can a judge be trusted, and how far do people agree?"""
