"""Stores each passage TIMES times, in SQL, since uploading that much would take minutes.

Usage: python -m benchmarks.copying TIMES
"""

import sys

from django.db import connection

from console.startup import start_django

COLUMNS = "service_id, document_id, text, heading_words, body_words"
COPY = f"""
    WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < %s)
    INSERT INTO functions_app_passage ({COLUMNS}) SELECT {COLUMNS} FROM functions_app_passage, copies
"""

start_django()
with connection.cursor() as cursor:
    if connection.vendor == "postgresql":
        # Indexing the copies one by one would take minutes too.
        cursor.execute("ALTER INDEX passage_index SET (fastupdate = on, gin_pending_list_limit = 1000000)")
    cursor.execute(COPY, [int(sys.argv[1])])
    if connection.vendor == "postgresql":
        cursor.execute("ALTER INDEX passage_index SET (fastupdate = off)")
        cursor.execute("REINDEX INDEX passage_index")
        cursor.execute("VACUUM ANALYZE functions_app_passage")
