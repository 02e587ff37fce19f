"""The only code that knows devices, precision and batching.

Only `backends` imports torch when it is imported, so a job whose answers are all cached starts quickly.
"""
