"""Serves moto on a free loopback port, tuned so that each test can afford an account of its own."""
import json
import logging
import re
import threading

from moto.iam import models as iam
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

# moto builds every AWS-managed policy anew for each account. Keep those that a node or controller may hold.
WANTED = re.compile(
    r"AmazonEKS|AmazonEC2(Container|Full|ReadOnly|RoleforSSM)|AmazonSSM|AmazonE[BF]S|AmazonS3(Full|ReadOnly)"
    r"|AmazonSQS|CloudWatchAgent|AWSXRay|IAM(Full|ReadOnly)|(Administrator|PowerUser|ReadOnly)Access$|AWSDenyAll"
)
policies = json.loads(iam.aws_managed_policies_data)
iam.aws_managed_policies_data = json.dumps({name: p for name, p in policies.items() if WANTED.match(name)})
iam.SERVICE_NAME_CONVERSION["spot"] = "EC2Spot"

dispatcher = DomainDispatcherApplication(create_backend_app)
one_at_a_time = threading.Lock()


def application(environ, start_response):
    # moto's backends are not safe for threads.
    with one_at_a_time:
        return list(dispatcher(environ, start_response))


logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, application, threaded=True)
print(f"listening on http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
