"""Small Ruby apps with an edit in them, and the codes of the errors that edits give."""

import pytest

REJECTED, REMOVED, UNPROVEN = "PAYLOAD_REJECTED", "JOB_REMOVED", "UNPROVEN"
RENAMED, QUEUE, NO_WORKER = "DEFAULT_DERIVED_JOB_ID_RENAME", "QUEUE_CHANGED", "NO_WORKER_READY"
UNREAD = "FIELD_REMOVED"
ON_SIDEKIQ = "\n--- config/application.rb\nconfig.active_job.queue_adapter = :sidekiq\n"


def cases(*tables):
    return [pytest.param(*change, id=name) for table in tables for name, change in table.items()]


def sidekiq(body, call="1", more=""):
    return f"class PackJob\ninclude Sidekiq::Job\n{body}\nend\nPackJob.perform_async({call})\n{more}"


def active_job(body, call="1", more=""):
    return f"class PackJob < ActiveJob::Base\n{body}\nend\nPackJob.perform_later({call})\n{more}"


def mailer(body, call):
    return f"class PostMailer < ActionMailer::Base\n{body}\nend\nPostMailer.{call}\n"


def reading(code, sent="1", kind=sidekiq, more=""):
    return kind(f"def perform(data)\n{code}\nend", sent, more)


def new_job(code):
    return sidekiq("def perform(id); end") + f"«→{code}»"


NEW = "class AJob; include Sidekiq::Job; {}; def perform; end; end\nAJob{}.perform_async\n"
SERIALIZER = """
class MoneySerializer < ActiveJob::Serializers::ObjectSerializer
  def serialize?(value) = value.is_a?(Money)
  {}
end
"""
MODELS = "class Box < ApplicationRecord; scope :open, -> { all }; end\n"
NEW_KEY = "a: x«→, b: y»"


def viewing(views, body="def sent; end"):
    files = (f"--- app/{name}\n{text}\n" for name, text in views.items())
    return mailer(body, "with(a: x«→, b: y»).sent.deliver_later") + "".join(files)
