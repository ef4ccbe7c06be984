# The jobs of an app, for the tests to enqueue and to run.
require "logger"
require "sidekiq"
require "sidekiq/api"
require "active_job"
require "action_mailer"
require "global_id"

Sidekiq.configure_client { |config| config.redis = { url: ENV.fetch("REDIS_URL") } }
Sidekiq.configure_server { |config| config.redis = { url: ENV.fetch("REDIS_URL") } }
GlobalID.app = "shop"
ActiveJob::Base.queue_adapter = :sidekiq
ActiveJob::Base.logger = Logger.new(nil)
ActionMailer::Base.delivery_job = ActionMailer::MailDeliveryJob

module Billing
  class Charge
    include Sidekiq::Worker
    def perform(*) = raise("declined")
  end

  class Refund < ActiveJob::Base
    def perform(*, **) = nil
  end
end

class Export
  include Sidekiq::Worker

  # It runs until the test lets it go.
  def perform(*)
    Sidekiq.redis { |redis| redis.set("started", 1) }
    sleep 0.02 until Sidekiq.redis { |redis| redis.get("go") }
  end
end

class UserMailer < ActionMailer::Base
  def welcome(*, **) = nil
end

class User
  include GlobalID::Identification
  def id = 7
end
