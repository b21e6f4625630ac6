"""Where `threadwire apply` keeps configs, and the check that stops a deploy from undoing one."""

from aws_cdk import CustomResource, RemovalPolicy
from aws_cdk import aws_s3 as s3
from constructs import Construct

from threadwire.adapters.aws import config_bucket
from threadwire.core.config.applied import APPLIED_PARTITION
from threadwire_cdk import nag
from threadwire_cdk.functions import Function
from threadwire_cdk.storage import Storage


class ConfigArchive(Construct):
    """`deploy` is a hash of the code and the config that ship."""

    def __init__(self, scope: Construct, id: str, *, deploy: str) -> None:
        super().__init__(scope, id)
        self._deploy = deploy
        self.bucket = s3.Bucket(
            self,
            "Bucket",
            versioned=True,
            encryption=s3.BucketEncryption.S3_MANAGED,
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            enforce_ssl=True,
            removal_policy=RemovalPolicy.DESTROY,  # the guard empties it
        )
        nag.acknowledge(self.bucket, "S1", "It holds no secret, and the audit log records which config is live.")

    def guard(self, function: Function, storage: Storage, *, discard: str) -> CustomResource:
        function.function.add_environment(config_bucket.BUCKET, self.bucket.bucket_name)
        everything = self.bucket.arn_for_objects("*")
        function.allow(["s3:ListBucket", "s3:ListBucketVersions"], [self.bucket.bucket_arn])
        function.allow(["s3:DeleteObjectVersion", "s3:GetObject", "s3:GetObjectVersion", "s3:PutObject"], [everything])
        function.allow(
            ["dynamodb:DeleteItem", "dynamodb:GetItem"],
            [storage.tables["state"].table_arn],
            {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [APPLIED_PARTITION]}},
        )
        nag.acknowledge_objects(function, self.bucket, "*", "It keeps and erases the configs of every deploy.")
        return CustomResource(
            self,
            "Guard",
            service_token=function.function.function_arn,
            properties={"Deploy": self._deploy, "DiscardApplied": discard, "ServiceTimeout": 300},
        )

    def allow_reading(self, function: Function) -> None:
        function.function.add_environment(config_bucket.DEPLOY, self._deploy)
        function.function.add_environment(config_bucket.BUCKET, self.bucket.bucket_name)
        function.allow(
            ["s3:GetObjectVersion"], [self.bucket.arn_for_objects(f"{self._deploy}/{config_bucket.APPLIED}")]
        )
