"""What each stage is told. Planning makes these, and a job reads its own back from its stamp.

Every job imports this, so it imports nothing heavy.
"""
