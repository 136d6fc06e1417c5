"""Serves moto on a free loopback port, tuned so that each test can afford an account of its own."""
import json
import logging
import re
import threading

from moto.ec2.models import instance_types, instances
from moto.iam import models as iam
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.utilities.utils import get_partition
from werkzeug.serving import make_server

# moto builds every AWS-managed policy anew for each account. Keep those that a node or controller may hold.
WANTED = re.compile(
    r"AmazonEKS|AmazonEC2(Container|Full|ReadOnly|RoleforSSM)|AmazonSSM|AmazonE[BF]S|AmazonS3(Full|ReadOnly)"
    r"|AmazonSQS|CloudWatchAgent|AWSXRay|IAM(Full|ReadOnly)|(Administrator|PowerUser|ReadOnly)Access$|AWSDenyAll"
)
policies = json.loads(iam.aws_managed_policies_data)
iam.aws_managed_policies_data = json.dumps({name: p for name, p in policies.items() if WANTED.match(name)})
iam.SERVICE_NAME_CONVERSION["spot"] = "EC2Spot"
managed_policy = iam.AWSManagedPolicy.from_data


def in_own_partition(name, account, region, data):
    # moto has only the first partition's documents.
    text = json.dumps(data).replace("arn:aws:", f"arn:{get_partition(region)}:")
    return managed_policy(name, account, region, json.loads(text))


iam.AWSManagedPolicy.from_data = in_own_partition

# Karpenter lists every instance type and offering as it starts, which would hold up all other calls for seconds.
KEPT = {"m5.large", "m5.xlarge", "m6g.large"}
for name in instance_types.INSTANCE_TYPES.keys() - KEPT:
    del instance_types.INSTANCE_TYPES[name]
for regions in instance_types.INSTANCE_TYPE_OFFERINGS.values():
    for offerings in regions.values():
        offerings[:] = [offering for offering in offerings if offering["InstanceType"] in KEPT]

# A fleet's instances would have the host names of us-east-1.
run_instances = instances.InstanceBackend.run_instances
instances.InstanceBackend.run_instances = lambda ec2, *args, **given: run_instances(
    ec2, *args, **{"region_name": ec2.region_name, **given}
)

# EC2 takes an id twice in one call, and Karpenter's batches rely on that.
reservations_of = instances.InstanceBackend.get_reservations_by_instance_ids
instances.InstanceBackend.get_reservations_by_instance_ids = lambda ec2, ids, *args, **given: reservations_of(
    ec2, list(dict.fromkeys(ids)), *args, **given
)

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
