"""The methods. `table` says what each needs; one module holds each family."""
