"""The shapes of requests and answers, which the routes declare and the services work with."""
