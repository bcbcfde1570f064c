"""One module for each step of the lesson. Each answers a Question with what the page then draws."""
