routes = []
agent_routes = []
